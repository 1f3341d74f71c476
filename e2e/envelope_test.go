//go:build integration

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryEnvelopeMakesTheTable(t *testing.T) {
	samples := []string{"s3", "sns", "eventbridge", "sqs", "sns-in-sqs", "eventbridge-in-sqs"}
	prefixes := map[string]string{}
	lake.withoutEvents(t, func() {
		for _, sample := range samples {
			f := lake.newFolder(t, "envelope")
			f.upload("orders/dt=2024-03-09/part 1.csv", "id,name\n1,ant\n")
			prefixes[sample] = f.prefix
		}
	})
	t.Parallel()
	for sample, prefix := range prefixes {
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			f := lake.folderAt(t, prefix, prefix).subfolder("orders")
			f.expectNoTable()
			payload := must(os.ReadFile(filepath.Join("..", "events", sample+".json")))(t)
			reply := f.invoke("DiscoverFunction", []byte(strings.NewReplacer("lake", f.bucket, "sales/", prefix+"/").Replace(string(payload))))
			check(t, differ(nil, failedMessages(t, reply)))
			f.expectTable("id bigint, name varchar, dt varchar", row{1, "ant", "2024-03-09"})
		})
	}
}
