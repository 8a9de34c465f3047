// Rider goes on shift, sends a few fixes, takes an order from pickup to delivery, and goes home.
//
//	TOKEN=$(tiffin token --role rider --id r1) go run ./examples/rider http://127.0.0.1:8080 r1 o1
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	tiffin "tiffin/mobile-sdk-go"
)

type app struct{}

func (app) Token() (string, error)                  { return os.Getenv("TOKEN"), nil } // a real app asks its backend
func (app) OnConnection(online bool, detail string) { fmt.Println("online:", online, detail) }

func (app) OnRate(millis int64, activity string) {
	fmt.Println("GPS rate:", millis, activity)
}
func (app) OnTrip(trip *tiffin.Trip)          { fmt.Println("stops left:", trip.StopCount()) }
func (app) OnOffer(offer *tiffin.Offer)       { fmt.Println("offered:", offer.OrderID(0)) }
func (app) OnNotice(notice *tiffin.Notice)    { fmt.Println(notice.Text) }
func (app) OnProblem(problem *tiffin.Problem) { fmt.Println("problem:", problem.Detail) }

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: rider URL RIDER ORDER")
	}
	if err := ride(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func ride(url, id, order string) error {
	rider, err := tiffin.NewRider(&tiffin.Config{URL: url}, id, "outbox", app{}, app{})
	if err != nil {
		return err
	}
	defer rider.Close()
	now := time.Now().UnixMilli()
	return errors.Join( // none of these waits for the network, except Flush
		rider.StartShift(0),
		rider.Record(now-4000, 17.7254, 83.3, 8, 5.2, 0),
		rider.Pickup(order, 0),
		rider.Record(now, 17.7256, 83.3, 8, -1, -1),
		rider.Deliver(order, 0),
		rider.EndShift(0),
		rider.Flush(30_000),
	)
}
