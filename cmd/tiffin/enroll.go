package main

import "errors"

type enrollCmd struct{}

func (enrollCmd) Run() error { return errors.New("not built yet") }
