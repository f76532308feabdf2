#pragma once

#include <set>
#include <string>
#include <string_view>

namespace glovebox::gateway {

// Says whether std::regex, with which valijson runs them, will take one schema's patterns. Compiling them as
// they are could take seconds, as it copies what is repeated and makes a table for each class. So each class
// is compiled once, and the rest without its classes and counts.
class SchemaPatterns {
 public:
  // What is wrong with the pattern, or "".
  std::string_view add(const std::string& pattern);

 private:
  std::set<std::string> patterns_;
  std::set<std::string> classes_;
};

}  // namespace glovebox::gateway
