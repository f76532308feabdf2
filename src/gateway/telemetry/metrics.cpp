#include "glovebox/gateway/telemetry/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <sys/resource.h>
#include <unistd.h>

#include <set>

#include "glovebox/base/files.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway::metrics {
namespace {

constexpr Gauge kBuild{"glovebox_build_info", "Always 1. Its label is the gateway's version."};
constexpr Gauge kStartTime{"process_start_time_seconds", "When the gateway started."};
constexpr Gauge kMemory{"process_resident_memory_bytes", "The gateway's resident memory."};
constexpr Gauge kDescriptors{"process_open_fds", "The gateway's open descriptors."};
constexpr Gauge kMostDescriptors{"process_max_fds", "The most descriptors that it may have."};

prometheus::Registry& registry() {
  static prometheus::Registry all;
  return all;
}

template <typename Kind>
struct Series {
  prometheus::Family<Kind>* family = nullptr;
  std::map<std::string, std::set<std::string>> values;  // by label
};

// Makes the family on its first use, and bounds the labels.
template <typename Kind>
prometheus::Family<Kind>& family_for(std::string_view name, const char* help, Labels& labels) {
  static std::map<std::string_view, Series<Kind>> known;
  Series<Kind>& series = known[name];
  if (series.family == nullptr)
    series.family =
        &prometheus::detail::Builder<Kind>().Name(std::string(name)).Help(help).Register(registry());
  for (auto& [label, value] : labels) {
    std::set<std::string>& seen = series.values[label];
    if (seen.size() < kMostValuesOfLabel) seen.insert(value);
    if (!seen.contains(value)) value = "other";
  }
  return *series.family;
}

void read_process() {
  const std::string sizes = read_file("/proc/self/statm");
  const std::int64_t pages = parse_count(split(sizes, ' ').at(1)).value_or(0);
  kMemory.set(static_cast<double>(pages * ::sysconf(_SC_PAGESIZE)));
  kDescriptors.set(
      static_cast<double>(std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {})));
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  kMostDescriptors.set(static_cast<double>(files.rlim_cur));
}

}  // namespace

void Counter::add(Labels labels, double amount) const {
  auto& family = family_for<prometheus::Counter>(name, help, labels);
  family.Add(labels).Increment(amount);
}

void Gauge::set(double value, Labels labels) const {
  auto& family = family_for<prometheus::Gauge>(name, help, labels);
  family.Add(labels).Set(value);
}

void Timing::observe(Duration duration, Labels labels) const {
  static const prometheus::Histogram::BucketBoundaries bounds = {0.005, 0.025, 0.1, 0.25, 0.5, 1,  2.5,
                                                                 5,     10,    30,  60,   180, 600};
  auto& family = family_for<prometheus::Histogram>(name, help, labels);
  family.Add(labels, bounds).Observe(to_seconds(duration));
}

void start() {
  kReplicas.set(1);
  kBuild.set(1, {{"version", GLOVEBOX_VERSION}});
  kStartTime.set(static_cast<double>(now_ms()) / 1000);
  kReloadWorked.set(1);
  kPreemptions.add({}, 0);
  for (const char* status : {"completed", "failed", "limit", "cancelled"})
    kTurns.add({{"status", status}}, 0);
  for (const char* when : {"start", "session"}) kSandboxFailures.add({{"during", when}}, 0);
  for (const char* code : {"rate_limited", "quota_exceeded", "no_capacity"})
    kLimitsHit.add({{"code", code}}, 0);
  kSecurityEvents.add({{"kind", "sign_in_failed"}}, 0);
}

std::string exposition() {
  read_process();
  return prometheus::TextSerializer().Serialize(registry().Collect());
}

}  // namespace glovebox::gateway::metrics
