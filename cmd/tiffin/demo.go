package main

type (
	demoCmd  struct{}
	benchCmd struct{}
)
