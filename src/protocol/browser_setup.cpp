#include "glovebox/protocol/browser_setup.hpp"

#include "record_codec.hpp"

namespace glovebox {

void to_json(Json& json, const BrowserSetup& setup) {
  json = codec::write(setup);
}

void from_json(const Json& json, BrowserSetup& setup) {
  setup = codec::read<BrowserSetup>(json);
}

}  // namespace glovebox
