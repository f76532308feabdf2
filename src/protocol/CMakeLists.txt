glovebox_part(protocol FOLDERS . USES base LIBRARIES abseil)

# A browser tool's spec lies beside its code. tools.cpp includes each such file with the code left out, so the
# gateway has the specs and links nothing of the agent's.
glovebox_embed_table(glovebox_protocol kBrowserToolSpecs "${PROJECT_SOURCE_DIR}/src/agent/browser/tools"
                     "agent::@name@::spec" "#include \"agent/browser/tools/@name@.cpp\"")
target_include_directories(glovebox_protocol PRIVATE "${PROJECT_SOURCE_DIR}/src")
# So that a change to a tool compiles one small file of this part.
set_source_files_properties(tools.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
