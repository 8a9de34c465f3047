package main

import (
	"errors"
	"slices"
)

// An undoList stops things in the reverse of the order that they were started in.
type undoList []func() error

func (u *undoList) add(steps ...func() error) { *u = append(*u, steps...) }

func (u undoList) run() (err error) {
	for _, step := range slices.Backward(u) {
		err = errors.Join(err, step())
	}
	return err
}
