//go:build integration

package e2e

import (
	"fmt"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"
)

// partName sorts as its number does.
func partName(n int) string { return fmt.Sprintf("part=p%06d", n) }

func partFile(n int) string { return partName(n) + "/a.json" }

// partNames returns those from first to last, both included.
func partNames(first, last int) (names []string) {
	for n := first; n <= last; n++ {
		names = append(names, partName(n))
	}
	return names
}

// uploadParts writes the folders from first to last, both included. Each has one row, whose id is the folder's number.
func (f folder) uploadParts(first, last int) {
	f.t.Helper()
	client := local.S3()
	uploads, ctx := errgroup.WithContext(f.t.Context())
	uploads.SetLimit(4)
	for n := first; n <= last; n++ {
		uploads.Go(func() error {
			_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: &f.bucket, Key: new(f.key(partFile(n))), Body: strings.NewReader(fmt.Sprintf(`{"id":%d}`, n))})
			return err
		})
	}
	check(f.t, uploads.Wait())
}

// startTable uploads the folder numbered 0, and returns once its table has had its first sync.
func (f folder) startTable() {
	f.t.Helper()
	f.uploadParts(0, 0)
	f.expectDrainedQueue()
	f.runJob(f.syncJob())
	f.expectPartitions(partName(0))
}

// expectIDs waits until Trino reads just these.
func (f folder) expectIDs(ids ...int) {
	f.t.Helper()
	rows := make([]row, len(ids))
	for i, id := range ids {
		rows[i] = row{id}
	}
	f.expectRows("SELECT id FROM $table ORDER BY 1", rows...)
}

func (f folder) expectFile(name, content string) {
	f.t.Helper()
	body := must(local.S3().GetObject(f.t.Context(), &s3.GetObjectInput{Bucket: &f.bucket, Key: new(f.key(name))}))(f.t).Body
	defer body.Close()
	check(f.t, differ(content, string(must(io.ReadAll(body))(f.t))))
}

// partitionsTable is where Trino lists the partitions, those without a file too.
func (f folder) partitionsTable() string {
	return fmt.Sprintf("%q.%q", f.database, f.table+"$partitions")
}
