#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>

#include "glovebox/base/async.hpp"
#include "glovebox/base/error.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/json.hpp"

namespace glovebox {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

// "code: message" of the Error that the function throws, or "none".
inline std::string error_of(const std::function<void()>& function) {
  try {
    function();
  } catch (const Error& problem) {
    return std::string(problem.code_name()) + ": " + problem.message();
  }
  return "none";
}

template <typename T>
Task<std::string> error_of_task(Task<T> task) {
  try {
    co_await std::move(task);
  } catch (const Error& problem) {
    co_return std::string(problem.code_name()) + ": " + problem.message();
  }
  co_return "none";
}

// Lets everything that is ready run, until the condition holds. The test's time limit bounds it.
inline Task<> run_until(std::function<bool()> condition) {
  while (!condition()) co_await sleep_for(seconds(0.001));
}

class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / new_id("glovebox-test");
};

}  // namespace glovebox

// A test whose body is a coroutine, with the loop's `executor`.
#define ASYNC_TEST(suite, name)                    \
  Task<> suite##_##name##_body(Executor executor); \
  TEST(suite, name) {                              \
    run_loop(suite##_##name##_body);               \
  }                                                \
  Task<> suite##_##name##_body([[maybe_unused]] Executor executor)
