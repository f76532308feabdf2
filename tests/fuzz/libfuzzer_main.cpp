#include <spdlog/spdlog.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "target.hpp"

namespace {

glovebox::fuzz::Target chosen;

// One folder a target, which is also how scripts/fuzz learns their names.
void write_seeds(const std::filesystem::path& corpus) {
  for (const auto& target : glovebox::fuzz::all_targets()) {
    std::filesystem::create_directories(corpus / target.name);
    for (std::size_t index = 0; index < target.seeds.size(); ++index)
      std::ofstream(corpus / target.name / ("seed" + std::to_string(index))) << target.seeds[index];
  }
}

}  // namespace

// FUZZ_TARGET names the parser. Without it, the program writes the seeds to corpus/ and ends.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  spdlog::set_level(spdlog::level::off);
  const char* name = std::getenv("FUZZ_TARGET");
  if (name == nullptr) {
    write_seeds("corpus");
    std::exit(0);
  }
  for (const auto& target : glovebox::fuzz::all_targets()) {
    if (target.name == name) chosen = target;
  }
  if (chosen.check == nullptr) {
    fmt::print(stderr, "There is no target {}. The folders in corpus/ have their names.\n", name);
    std::exit(2);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  glovebox::fuzz::accepts(chosen, {data, size});
  return 0;
}
