package catalog_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"hivescout/shared/catalog"
)

func TestPartitionName(t *testing.T) {
	keys := []catalog.Column{{Name: "Dt"}, {Name: "a:b"}, {Name: "city"}}
	got := catalog.PartitionName(keys, []string{"2024/03 10:30+01", "", "München {x}"})
	if want := "dt=2024%2F03 10%3A30+01/a%3Ab=__HIVE_DEFAULT_PARTITION__/city=München %7Bx}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnescape(t *testing.T) {
	for text, want := range map[string]string{
		"10%3A30":           "10:30",
		"10%3a30":           "10:30",
		"a%2F":              "a/",
		"%2541":             "%41",
		"a+b":               "a+b",
		"100%":              "100%",
		"%4":                "%4",
		"%zz%41":            "%zzA",
		"M%C3%BCnchen":      "München",
		"%F0%9F%93%8F":      "📏",
		"M%FCnchen":         "München",
		"Köln%2FM%FCnchen":  "Köln/München",
		"%C3%BC and %FC":    "Ã¼ and ü",
		"Köln M%C3%BCnchen": "Köln München",
	} {
		if got := catalog.Unescape(text); got != want {
			t.Errorf("Unescape(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestParsePartitionNameUndoesPartitionName(t *testing.T) {
	text := rapid.OneOf(rapid.StringN(1, 12, -1), rapid.StringMatching(`[%/=3DC2Fü]{1,8}`))
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(text, 2, 2).Draw(t, "values")
		name := catalog.PartitionName([]catalog.Column{{Name: "A"}, {Name: "b/c"}}, want)
		keys, values, err := catalog.ParsePartitionName(name)
		if err != nil || !slices.Equal(keys, []string{"a", "b/c"}) || !slices.Equal(values, want) {
			t.Errorf("%q gives keys %q, values %q and error %v", name, keys, values, err)
		}
	})
}

func TestParsePartitionNameRefusesOtherText(t *testing.T) {
	for _, name := range []string{"", "2024", "=1", "dt=", "dt=1/", "dt=1//h=2", "a=b=c"} {
		if keys, values, err := catalog.ParsePartitionName(name); err == nil {
			t.Errorf("%q gives keys %q and values %q, want an error", name, keys, values)
		}
	}
}
