package store

// Behind returns a key that sorts after every key with the prefix, for a listing to jump to.
// Only a key that goes on with the last code point of Unicode, which is no character, sorts later.
func Behind(prefix string) string { return prefix + "\U0010FFFF" }
