package main

import (
	"context"
	"os"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"hivescout/shared/layout"
	"hivescout/shared/pipeline"
)

const barWidth = 40

// crawlWithProgress draws a bar on standard error if that is a terminal, and removes it at the end.
func crawlWithProgress(ctx context.Context, p *pipeline.Pipeline, l layout.Layout, options pipeline.CrawlOptions) ([]pipeline.Outcome, error) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return p.Crawl(ctx, l, options)
	}
	display := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(barWidth))
	bar := display.AddBar(0,
		mpb.PrependDecorators(decor.Name("Reading")),
		mpb.AppendDecorators(decor.CountersNoUnit("%d of %d files  "), decor.Elapsed(decor.ET_STYLE_GO)))
	defer display.Wait()
	defer bar.Abort(true)
	var (
		mutex sync.Mutex
		total int64
	)
	options.Progress = func(listed, done int) {
		mutex.Lock()
		defer mutex.Unlock()
		if listed > 0 {
			total += int64(listed)
			bar.SetTotal(total, false)
		}
		bar.IncrBy(done)
	}
	return p.Crawl(ctx, l, options)
}
