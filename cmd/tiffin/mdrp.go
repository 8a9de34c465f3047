package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"tiffin/dispatch/planner"
	"tiffin/internal/mdrp"
)

type mdrpCmd struct {
	Instance string `arg:"" placeholder:"INSTANCE_DIR" help:"Folder with restaurants.txt, orders.txt, couriers.txt and instance_parameters.txt."`
	Out      string `required:"" placeholder:"DIR" help:"Folder for the solution files."`
}

func (c mdrpCmd) Run(ctx context.Context) error {
	instance, err := mdrp.Read(c.Instance)
	if err != nil {
		return err
	}
	solution, err := mdrp.Play(ctx, instance, planner.Defaults())
	if err != nil {
		return err
	}
	if err := solution.Write(c.Out); err != nil {
		return fmt.Errorf("writing the solution: %w", err)
	}
	if left := solution.Undelivered; len(left) > 0 {
		fmt.Fprintf(os.Stderr, "Shifts ended before a courier could pick up %d of the orders, starting with %s.\n",
			len(left), strings.Join(left[:min(len(left), 10)], ", "))
	}
	return json.NewEncoder(os.Stdout).Encode(solution.Summary())
}
