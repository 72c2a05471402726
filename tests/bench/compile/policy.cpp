#include <remit/policy.hpp>
