package catalog_test

import (
	"errors"
	"strings"
	"testing"

	"hivescout/shared/catalog"
)

func TestLengthCountsAsJavaDoes(t *testing.T) {
	for text, want := range map[string]int{"": 0, "abc": 3, "größe": 5, "東京": 2, "a📏": 3} {
		if got := catalog.Length(text); got != want {
			t.Errorf("Length(%q) = %d, want %d", text, got, want)
		}
	}
}

func TestTruncateSplitsNoCharacter(t *testing.T) {
	for limit, want := range []string{"", "ü", "ü", "ü📏", "ü📏a", "ü📏a"} {
		if got := catalog.Truncate("ü📏a", limit); got != want {
			t.Errorf("limit %d gives %q, want %q", limit, got, want)
		}
	}
}

func TestCheckLimitsNamesTheValueOneOverItsLimit(t *testing.T) {
	type table = catalog.Table
	withColumn := func(column catalog.Column) error {
		return table{Storage: catalog.Storage{Columns: []catalog.Column{column}}}.CheckLimits()
	}
	keys := []catalog.Column{{Name: "k"}}
	for _, test := range []struct {
		mention string
		limit   int
		check   func(text string) error
	}{
		{"database name", catalog.MaxDatabaseName, func(s string) error { return table{Database: s}.CheckLimits() }},
		{"table name", catalog.MaxTableName, func(s string) error { return table{Name: s}.CheckLimits() }},
		{"column name", catalog.MaxColumnName, func(s string) error { return withColumn(catalog.Column{Name: s}) }},
		{"column wide", catalog.MaxColumnType, func(s string) error { return withColumn(catalog.Column{Name: "wide", Type: s}) }},
		{"comment", catalog.MaxColumnComment, func(s string) error { return withColumn(catalog.Column{Comment: s}) }},
		{"partition key name", catalog.MaxPartitionKeyName, func(s string) error { return table{PartitionKeys: []catalog.Column{{Name: s}}}.CheckLimits() }},
		{"location", catalog.MaxLocation, func(s string) error { return table{Storage: catalog.Storage{Location: s}}.CheckLimits() }},
		{"table parameter", catalog.MaxParameterKey, func(s string) error { return table{Parameters: map[string]string{s: ""}}.CheckLimits() }},
		{"serde parameter input.regex", catalog.MaxParameterValue, func(s string) error {
			return table{Storage: catalog.Storage{SerDe: catalog.SerDe{Parameters: map[string]string{"input.regex": s}}}}.CheckLimits()
		}},
		{"partition value", catalog.MaxPartitionValue, func(s string) error { return catalog.Partition{Values: []string{s}}.CheckLimits(keys) }},
		{"partition name", catalog.MaxPartitionName - len("=%3A"), func(s string) error {
			return catalog.Partition{Values: []string{":"}}.CheckLimits([]catalog.Column{{Name: s}})
		}},
		{"partition parameter note", catalog.MaxPartitionParameterValue, func(s string) error {
			return catalog.Partition{Values: []string{"v"}, Parameters: map[string]string{"note": s}}.CheckLimits(keys)
		}},
	} {
		t.Run(test.mention, func(t *testing.T) {
			if err := test.check(strings.Repeat("ü", test.limit)); err != nil {
				t.Errorf("at the limit: %v", err)
			}
			err := test.check(strings.Repeat("ü", test.limit+1))
			if !errors.Is(err, catalog.ErrRefused) || !strings.Contains(err.Error(), test.mention) || len(err.Error()) > 300 {
				t.Errorf("over the limit: got %v, want a short refusal that mentions %q", err, test.mention)
			}
		})
	}
}
