package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"tiffin/internal/rush"
	"tiffin/ordersvc/checkout"
	"tiffin/ordersvc/pricing"
)

type rushCmd struct {
	Seed uint64 `default:"1" help:"Chooses the town and its people."`
	Out  string `default:"rush.html" placeholder:"FILE" help:"The report, with levers on beside levers off; \"\" plays only the one asked for (default: ${default})."`

	Calm        bool    `group:"Evening" help:"No rain."`
	Hourly      float64 `group:"Evening" default:"60" help:"Would-be customers an hour at an ordinary dinner peak."`
	Riders      int     `group:"Evening" default:"36" help:"On shift."`
	Restaurants int     `group:"Evening" default:"30" help:"In the town."`
	Demand      float64 `group:"Evening" default:"3" help:"Times the ordinary, in the rain."`
	Away        float64 `group:"Evening" default:"0.2" help:"The share of riders who stop for the rain."`
	Slower      float64 `group:"Evening" default:"0.25" help:"The share of their speed that the others lose."`

	Surge    surgeFlags    `embed:""`
	Dispatch dispatchFlags `embed:""`
	Checkout checkoutFlags `embed:""`
}

// Validate is called by kong.
func (c *rushCmd) Validate() error {
	switch {
	case !(c.Hourly >= 1 && c.Demand >= 1 && c.Hourly*c.Demand <= 5000):
		return errors.New("--hourly and --demand must each be 1 or more, and come to at most 5000 an hour")
	case c.Riders < 1 || c.Riders > 2000 || c.Restaurants < 1 || c.Restaurants > 2000:
		return errors.New("--riders and --restaurants must be from 1 to 2000")
	case !(0 <= c.Away && c.Away <= 1 && 0 <= c.Slower && c.Slower <= 0.9):
		return errors.New("--away must be from 0 to 1, and --slower from 0 to 0.9")
	case c.Dispatch.OfferFor <= rush.Tick:
		return fmt.Errorf("--offer-for must be over %v, which is what a simulated rider takes to answer", rush.Tick)
	}
	return errors.Join(c.Surge.check(), c.Dispatch.check(), c.Checkout.check())
}

func (c *rushCmd) evening() rush.Evening {
	e := rush.Evening{Seed: c.Seed, Hourly: c.Hourly, Riders: c.Riders, Restaurants: c.Restaurants, Demand: c.Demand, Away: c.Away, Slower: c.Slower}
	if c.Calm {
		e.Demand, e.Away, e.Slower = 1, 0, 0
	}
	return e
}

func (c *rushCmd) settings(levers bool) rush.Settings {
	s := rush.Settings{
		Surge: c.Surge.settings(pricing.DefaultTariff.BaseFee, c.Dispatch.ReachKm), Dispatch: c.Dispatch.config(),
		Checkout: checkout.Config{PayWithin: c.Checkout.PayWithin, PickupWithin: c.Checkout.PickupWithin}, Answer: c.Checkout.AnswerWithin,
	}
	s.Surge.Levers = levers
	return s
}

func (c *rushCmd) Run(ctx context.Context) error {
	report := rush.Report{Evening: c.evening(), Settings: c.settings(true).Surge}
	arms := map[bool]*rush.Outcome{true: &report.On, false: &report.Off}
	var playing errgroup.Group
	for levers, outcome := range arms {
		if c.Out != "" || levers == c.Surge.Levers {
			playing.Go(func() (err error) {
				*outcome, err = rush.Play(ctx, report.Evening, c.settings(levers))
				return err
			})
		}
	}
	if err := playing.Wait(); err != nil {
		return err
	}
	var err error
	if c.Out != "" {
		err = c.write(report)
	}
	return errors.Join(err, json.NewEncoder(os.Stdout).Encode(arms[c.Surge.Levers].Counts))
}

func (c *rushCmd) write(report rush.Report) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\tlevers on\tlevers off")
	for _, row := range report.Rows() {
		fmt.Fprintf(table, "%s\t%s\t%s\n", row.Name, row.On, row.Off)
	}
	var page bytes.Buffer
	if err := errors.Join(table.Flush(), report.Write(&page)); err != nil {
		return err
	}
	if err := os.WriteFile(c.Out, page.Bytes(), 0o644); err != nil {
		return fmt.Errorf("writing the report, which --out can put elsewhere: %w", err)
	}
	fmt.Println("The report is in", c.Out)
	return nil
}
