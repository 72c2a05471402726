#include "cast.hpp"

struct browser : policy<role::extended<role::scout, cap::network>, authority<cap::network>,
                        isolation::snapshot, approval::allow<cap::network>> {};
struct writer
    : lead<authority<cap::modify, cap::network, cap::dispatch>, either<approval::allow_all, approval::ask>> {
};

int main() {
  agent<writer>(tool("save", "", [](workspace<cap::modify>&) {}),
                child<browser>(tool("get", "", [](handle<cap::network>&) {})));
}
