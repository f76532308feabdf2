#pragma once

#include <fmt/format.h>

// fmt's library holds this function, but before version 10 its header does not say so. Each part that logs
// would compile all of fmt again. Clang mangles its name differently from g++, which built the library.
#if FMT_VERSION < 100000 && !defined(__clang__)
extern template void fmt::detail::vformat_to(fmt::detail::buffer<char>&, fmt::string_view, fmt::format_args,
                                             fmt::detail::locale_ref);
#endif
