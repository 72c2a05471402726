// The libraries that remit is built on, and nothing else.
#define BOOST_ALLOW_DEPRECATED_HEADERS
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/topological_sort.hpp>
#include <boost/hana.hpp>
#include <nlohmann/json.hpp>
