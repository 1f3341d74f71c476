package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"hivescout/shared/awsenv"
	"hivescout/shared/catalog/hms"
	"hivescout/shared/command"
	"hivescout/shared/lease"
	"hivescout/shared/pipeline"
	"hivescout/shared/schedule"
	"hivescout/shared/state/dynamo"
	"hivescout/shared/state/memory"
	"hivescout/shared/store/s3store"
)

// call runs a request here, or in the deployed stack.
func call[Reply any](ctx context.Context, o *options, request command.Request) (Reply, error) {
	var reply Reply
	request.DryRun = o.dryRun
	if o.stack != "" {
		return reply, failed(invoke(ctx, o.stack, request, &reply))
	}
	host, _ := os.Hostname() // The name is only for people.
	p := &pipeline.Pipeline{
		State: memory.New(), Settings: o.settings, Now: time.Now, Holder: fmt.Sprintf("cli/%s/%d", host, os.Getpid()),
		// Long enough to outlast the lease of a runner that crashed.
		Patience: lease.Term + lease.Margin,
	}
	if request.Action != command.Status || o.stateTable == "" {
		if o.metastore == "" {
			return reply, errors.New("name the metastore with --metastore thrift://host:9083, or a deployed stack with --stack")
		}
		metastore, err := hms.New(hms.Config{URIs: strings.Split(o.metastore, ",")})
		if err != nil {
			return reply, err
		}
		defer metastore.Close()
		p.Catalog = metastore
	}
	if request.Action != command.Status || o.stateTable != "" {
		aws, err := awsenv.Load(ctx)
		if err != nil {
			return reply, failed(err)
		}
		if p.Store = s3store.New(aws); o.stateTable != "" {
			p.State = dynamo.New(aws, o.stateTable)
		}
	}
	service := schedule.Service{Pipeline: p, Rules: o.rules, Forgetful: o.stateTable == "", Log: slog.New(slog.DiscardHandler)}
	result, err := command.Run(ctx, service, request)
	reply, _ = result.(Reply)
	return reply, failed(err)
}
