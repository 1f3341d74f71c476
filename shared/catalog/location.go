package catalog

import "strings"

// BareLocation strips what does not tell two locations apart: the scheme, since s3 and s3a name the same objects, and a last slash.
func BareLocation(location string) string {
	if _, rest, found := strings.Cut(location, "://"); found {
		location = rest
	}
	return strings.TrimRight(location, "/")
}

// SameLocation reports whether two locations are one folder.
func SameLocation(a, b string) bool { return BareLocation(a) == BareLocation(b) }
