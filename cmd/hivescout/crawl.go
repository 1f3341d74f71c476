package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"hivescout/shared/awsenv"
	"hivescout/shared/catalog/hms"
	"hivescout/shared/layout"
	"hivescout/shared/lease"
	"hivescout/shared/pipeline"
	"hivescout/shared/report"
	"hivescout/shared/state/dynamo"
	"hivescout/shared/state/memory"
	"hivescout/shared/store/s3store"
)

func newCrawlCommand(o *options) *cobra.Command {
	var rebuild bool
	command := &cobra.Command{
		Use:   "crawl s3://BUCKET[/PREFIX]",
		Short: "Create and update the tables for everything under a prefix",
		Long: `Create and update the tables for everything under a prefix. It is safe to repeat.
Names and rules are relative to the prefix, and files directly in it take its last part as their table's name.`,
		Example:           "  hivescout crawl s3://lake --metastore thrift://metastore:9083 --dry-run",
		Args:              oneArgument("an s3:// prefix"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			return o.crawl(command, args[0], pipeline.CrawlOptions{Rebuild: rebuild})
		},
	}
	command.Flags().BoolVar(&rebuild, "rebuild", false, "make each table anew from its files, keeping what people changed")
	return command
}

func (o *options) crawl(command *cobra.Command, uri string, crawlOptions pipeline.CrawlOptions) error {
	bucket, prefix, err := layout.ParseURI(uri)
	if err != nil {
		return fmt.Errorf("%w; for a local path, use infer", err)
	}
	p, disconnect, err := o.connect(command.Context())
	if err != nil {
		return err
	}
	defer disconnect()
	outcomes, err := crawlWithProgress(command.Context(), p, layout.ForBucket(bucket, prefix, o.settings, o.rules), crawlOptions)
	result := report.New(outcomes, report.Options{Changes: true, DDL: o.output == outputDDL})
	result.DryRun = o.dryRun
	return o.finish(command, uri, result, result.Changes(), err)
}

// connect wires a pipeline to the real systems.
func (o *options) connect(ctx context.Context) (*pipeline.Pipeline, func(), error) {
	if o.metastore == "" {
		return nil, nil, errors.New("name the metastore with --metastore thrift://host:9083, or with HIVESCOUT_METASTORE")
	}
	metastore, err := hms.New(hms.Config{URIs: strings.Split(o.metastore, ",")})
	if err != nil {
		return nil, nil, err
	}
	aws, err := awsenv.Load(ctx)
	if err != nil {
		return nil, nil, failed(err)
	}
	host, _ := os.Hostname() // The name is only for people.
	p := &pipeline.Pipeline{
		Store: s3store.New(aws), Catalog: metastore, State: memory.New(), Settings: o.settings, DryRun: o.dryRun,
		// Long enough to outlast the lease of a runner that crashed.
		Holder: fmt.Sprintf("cli/%s/%d", host, os.Getpid()), Patience: lease.Term + lease.Margin,
	}
	if o.stateTable != "" {
		p.State = dynamo.New(aws, o.stateTable)
	}
	return p, func() { _ = metastore.Close() }, nil
}
