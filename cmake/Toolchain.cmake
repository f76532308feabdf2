set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# One translation unit a part: Asio and the JSON library are then instantiated once for each.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -D_FORTIFY_SOURCE=2")
set(CMAKE_CXX_FLAGS_DEBUG "-g1")

# A compiler takes up to 2 GiB, so memory limits the jobs as well as cores do.
cmake_host_system_information(RESULT memory_mb QUERY TOTAL_PHYSICAL_MEMORY)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR jobs "(${memory_mb} + 2047) / 2048")
if(jobs GREATER cores)
  set(jobs ${cores})
endif()
set_property(GLOBAL PROPERTY JOB_POOLS compile=${jobs})
set(CMAKE_JOB_POOL_COMPILE compile)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fstack-protector-strong
                    -ffunction-sections -fdata-sections -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
# g++ raises these two falsely: for any file of a unity build, and for Asio's coroutine frames.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;-Wno-mismatched-new-delete>")
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(LINKER:--gc-sections,--as-needed,-z,relro,-z,now)
if(GLOVEBOX_WERROR)
  add_compile_options(-Werror)
endif()
if(GLOVEBOX_SANITIZE)
  add_compile_options(-fsanitize=${GLOVEBOX_SANITIZE} -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GLOVEBOX_SANITIZE})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
