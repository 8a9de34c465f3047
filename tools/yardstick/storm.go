package main

// Every client reconnects at the same moment: after the network drops them, and after the server is killed.

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"
)

func stormCmd(ctx context.Context, args []string) error {
	var o loadFlags
	fs := flag.NewFlagSet("storm", flag.ExitOnError)
	binary := fs.String("tiffin", "bin/tiffin", "path to the tiffin binary")
	within := fs.Duration("within", 10*time.Second, "fail unless all are back by then")
	if err := o.parse(fs, args); err != nil {
		return err
	} else if err := pinToCore1(); err != nil {
		return err
	}
	s, f, err := newStack(o)
	if err != nil {
		return err
	}
	defer f.close()
	defer s.stop()
	t, err := s.startTiffin(ctx, *binary, o.osm, f)
	if err == nil {
		err = f.connect(ctx)
	}
	if err != nil {
		return err
	}
	storm := func(after string) error {
		f.dropAll()
		f.dials = 0
		cpu0, _, _ := s.usage()
		start := time.Now()
		if err := f.connectAtOnce(ctx, len(f.conns)); err != nil {
			return err
		}
		took := time.Since(start)
		cpu1, _, _ := s.usage()
		r := f.step(ctx, warmUpRate, 2*time.Second)
		fmt.Printf("%d clients over %s were back %.1f s after %s, with %d retries and %.1f s of the server's CPU; then %.2f%% of positions arrived\n",
			len(f.conns), o.over, took.Seconds(), after, f.dials-len(f.conns), cpu1-cpu0, 100*r.delivered.share)
		if took > *within || r.delivered.share < 0.999 {
			return fmt.Errorf("after %s, not all were back and tracking within %v", after, *within)
		}
		return nil
	}
	dropped := storm("a drop")
	s.kill()
	if err := t.start(ctx); err != nil {
		return err
	}
	return errors.Join(dropped, storm("a restart"))
}
