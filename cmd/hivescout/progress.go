package main

import (
	"os"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

const barWidth = 40

// progressBar counts files on standard error, if that is a terminal. It appears with the first file.
type progressBar struct {
	onTerminal bool

	mutex   sync.Mutex
	display *mpb.Progress
	bar     *mpb.Bar
	total   int64
}

func newProgressBar() *progressBar {
	return &progressBar{onTerminal: term.IsTerminal(int(os.Stderr.Fd()))}
}

func (p *progressBar) advance(listed, done int) {
	if !p.onTerminal {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar == nil {
		p.display = mpb.New(mpb.WithOutput(os.Stderr))
		p.bar = p.display.AddBar(0, mpb.BarWidth(barWidth),
			mpb.PrependDecorators(decor.Name("Reading")),
			mpb.AppendDecorators(decor.CountersNoUnit("%d of %d files  "), decor.Elapsed(decor.ET_STYLE_GO)))
	}
	if listed > 0 {
		p.total += int64(listed)
		p.bar.SetTotal(p.total, false)
	}
	p.bar.IncrBy(done)
}

func (p *progressBar) remove() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.display.Wait()
	}
}
