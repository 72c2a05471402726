#include <remit/agent/impl/engine.ipp>
#include <remit/agent/impl/events.ipp>
#include <remit/agent/impl/history.ipp>
#include <remit/agent/impl/manifest.ipp>
#include <remit/agent/impl/team.ipp>
