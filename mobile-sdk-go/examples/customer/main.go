// Customer prints what happens to an order until it ends.
//
//	TOKEN=$(tiffin token --role customer --id c1) go run ./examples/customer http://127.0.0.1:8080 o1
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	tiffin "tiffin/mobile-sdk-go"
)

type app struct{ ended chan struct{} }

func (app) Token() (string, error)                  { return os.Getenv("TOKEN"), nil } // a real app asks its backend
func (app) OnConnection(online bool, detail string) { log.Println("online:", online, detail) }
func (app) OnPosition(_ string, p *tiffin.Position) { fmt.Println("the rider is at", p.Lat, p.Lon) }
func (app) OnETA(_ string, eta int64) {
	fmt.Println("expected at", time.UnixMilli(eta).Format(time.Kitchen))
}
func (app) OnArrival(_, near string, _ int64) { fmt.Println("the rider has reached the", near) }
func (app) OnProblem(problem *tiffin.Problem) { log.Fatal(problem.Detail) }

func (a app) OnOrder(order *tiffin.Order) {
	if fmt.Println(order.ID, "is", order.State); order.Ended() {
		close(a.ended)
	}
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: customer URL ORDER")
	}
	a := app{make(chan struct{})}
	customer, err := tiffin.NewCustomer(&tiffin.Config{URL: os.Args[1]}, a, a)
	if err == nil {
		err = customer.Watch(os.Args[2])
	}
	if err != nil {
		log.Fatal(err)
	}
	<-a.ended
	customer.Close()
}
