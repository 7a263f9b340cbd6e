package app

import "context"

// Follow calls reload each time that awaitChange returns, until ctx ends. It
// passes a failure of the app or of reload to failed, and carries on, since the
// next edit may fix it. awaitChange must return when its context ends.
func (a *App) Follow(ctx context.Context, awaitChange func(context.Context) bool, reload func() error, failed func(error)) {
	report := func(err error) {
		if err != nil && ctx.Err() == nil {
			failed(err)
		}
	}
	for {
		unchanged, changed := context.WithCancel(ctx)
		go func() {
			defer changed()
			awaitChange(unchanged)
		}()
		for unchanged.Err() == nil {
			report(a.Wait(unchanged))
		}
		if ctx.Err() != nil {
			return
		}
		report(reload())
	}
}
