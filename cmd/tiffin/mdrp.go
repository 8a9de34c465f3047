package main

import "errors"

type mdrpCmd struct{}

func (mdrpCmd) Run() error { return errors.New("not built yet") }
