//go:build integration

package e2e

import (
	"context"
	"testing"
)

// The stages share a deployment, since making one takes longer than all of them.
func TestOutagesAreRetriedAndTheCapOnTablesHolds(t *testing.T) {
	t.Parallel()
	const content, columns = "id,name\n1,ant\n", "id bigint, name varchar"
	proxy := newMetastoreProxy(t)
	d := must(deploy(t.Context(), map[string]string{"MetastoreUri": proxy.uri, "MaxTables": "2"}))(t)
	t.Cleanup(func() { check(t, d.remove(context.WithoutCancel(t.Context()))) })
	check(t, d.setVisibilityTimeout(t.Context(), 10))
	root := d.newFolder(t, "outage")
	first, second, third := root.subfolder("first"), root.subfolder("second"), root.subfolder("third")

	t.Log("without DynamoDB no job can be recorded, so SQS retries")
	restoreState := d.removeStateTable(t)
	first.upload("a.csv", content)
	first.expectLogLine(`"message failed"`, first.uri(""))
	failed := root.deliverBatch("hidden/.notes", "first/a.csv", "hidden/_SUCCESS", "other/a.csv", "hidden/_temporary/a.csv")
	check(t, differ([]string{"first/a.csv", "other/a.csv"}, failed))
	root.expectNoTable()
	proxy.open()
	restoreState()
	first.expectTable(columns, row{1, "ant"})
	root.expectDrainedQueue()
	root.expectRetryJobs()

	t.Log("without the metastore the message is acknowledged, and a job retries")
	proxy.shut()
	second.upload("a.csv", content)
	second.expectLogLine(`"changes left to a job"`, second.uri(""), proxy.uri)
	root.expectDrainedQueue()
	root.expectRetryJobs("second")
	root.expectTableNames(first.table)
	root.expectFindings(nil)
	proxy.open()
	root.tick()
	second.expectTable(columns, row{1, "ant"})
	root.expectRetryJobs()

	t.Log("a table beyond the cap is a finding, and those within it still grow")
	third.upload("a.csv", content)
	root.expectFindings(findings{"third": "table-cap"})
	first.upload("b.csv", "id,name,legs\n2,bee,6\n")
	first.expectTable(columns+", legs bigint", row{1, "ant", nil}, row{2, "bee", 6})
	root.expectDrainedQueue()
	root.expectRetryJobs()
	root.expectTableNames(first.table, second.table)
}
