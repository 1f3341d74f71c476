package parquet

import "hivescout/shared/finding"

// checkOpenable refuses a file that Trino or Spark fails on, whichever columns the table has.
func checkOpenable(f *footer, size int64) error {
	for i := range f.nodes {
		n := &f.nodes[i]
		switch {
		case n.chunks.end > size:
			return broken("the data of %q lies outside the file", n.name)
		case n.annotation == variant, n.annotation == geometry, n.annotation == geography:
			return finding.New(finding.NeedsCopy, "Trino and Hive cannot open the Parquet file, because %q has the type %s.", n.name, n.annotation).
				WithRemedy("Write that column as a string or as plain binary, or leave it out.")
		}
	}
	return nil
}

func hiveLimits(f *footer) []finding.Finding {
	for i := range f.nodes {
		if n := &f.nodes[i]; n.annotation == float16 {
			return []finding.Finding{finding.New(finding.EngineLimit, "Hive cannot open the Parquet file, because %q has the type FLOAT16.", n.name)}
		}
	}
	return nil
}

func encrypted() error {
	return finding.New(finding.UnsupportedFormat, "The Parquet file is encrypted.").
		WithRemedy("Write it without Parquet's own encryption; S3's server-side encryption works.")
}
