// Kept apart so that it is not generated: a Go map cannot have a list for its key. See skewed_info.go.
namespace go wire

struct SkewedInfo {
  1: list<string> columns
  2: list<list<string>> values
  3: map<list<string>, string> locations
}
