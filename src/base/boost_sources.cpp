// The one copy of Asio's and Beast's non-template code.
#include <utility>

#include <boost/asio/impl/src.hpp>
#include <boost/beast/src.hpp>
