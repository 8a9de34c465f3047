package journal

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/time/rate"

	"tiffin/internal/wire"
)

type changeRecord struct {
	V int `json:"v"`
	wire.Change
}

type eventRecord struct {
	V     int    `json:"v"`
	Event string `json:"event"`
	At    int64  `json:"at"`
	*wire.Order
}

// Publish returns once the changes are durable, in this order for each order. It waits for Kafka until ctx ends.
func (k *Kafka) Publish(ctx context.Context, changes []wire.Change) error {
	settled := make(chan error, 2*len(changes))
	var sent int
	send := func(topic string, key []byte, value any) {
		text, _ := json.Marshal(value) // our own types, with no NaN in them
		sent++
		// A record's own context would fail its whole batch on ending.
		k.client.TryProduce(context.Background(), &kgo.Record{Topic: k.config.Prefix + topic, Key: key, Value: text},
			func(_ *kgo.Record, err error) { settled <- err })
	}
	for _, c := range changes {
		if send(changesTopic, nil, changeRecord{format, c}); c.Order != nil {
			send(eventsTopic, []byte(c.Order.ID), eventRecord{format, c.Event, c.At, c.Order})
		}
	}
	for range sent {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-settled:
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Follow tells listener every change that is published from about now on, until ctx ends. Call it once.
func (k *Kafka) Follow(ctx context.Context, listener func(wire.Change)) {
	k.follower.AddConsumeTopics(k.config.Prefix + changesTopic)
	complaint := rate.Sometimes{Interval: time.Minute}
	for ctx.Err() == nil {
		fetches := k.follower.PollFetches(ctx)
		for r := range fetches.RecordsAll() {
			var c changeRecord
			switch err := json.Unmarshal(r.Value, &c); {
			case c.V > format:
				complaint.Do(func() { slog.Error("cannot follow an order change in Kafka", "error", tooNew(c.V)) })
			case err != nil || c.V != format:
				foreignRecords.Inc()
			default:
				listener(c.Change)
			}
		}
		if err := fetches.Err(); err != nil && ctx.Err() == nil { // the client goes on trying
			slog.Warn("cannot follow order changes in Kafka", "error", err)
			time.Sleep(time.Second)
		}
	}
}
