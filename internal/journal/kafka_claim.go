package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"tiffin/internal/deployment"
)

// claim keeps the topics of a prefix to one deployment: the one whose stamp is first in stampTopic.
func (k *Kafka) claim(ctx context.Context) error {
	topic := k.config.Prefix + stampTopic
	first, err := k.firstStamp(ctx, topic)
	if err != nil {
		return fmt.Errorf("the topic %s: %w", topic, err)
	}
	if err = k.config.Stamp.Check(first); errors.Is(err, deployment.ErrTaken) {
		return fmt.Errorf("the topic %s: %w; check --postgres, or give another --kafka-prefix, or delete it and %s if that deployment has gone", k.fixesTopic, err, topic)
	} else if err != nil {
		return fmt.Errorf("the topic %s: %w", topic, err)
	}
	return nil
}

// firstStamp writes ours to a topic that is empty.
func (k *Kafka) firstStamp(ctx context.Context, topic string) ([]byte, error) {
	var empty bool
	err := retry(ctx, func(time.Duration) error {
		start, err := offsetOf(ctx, topic, 0, k.admin.ListStartOffsets)
		end, failed := offsetOf(ctx, topic, 0, k.admin.ListEndOffsets)
		empty = start == end
		return errors.Join(err, failed)
	})
	if err != nil {
		return nil, err
	}
	client, err := k.config.client(kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().AtStart()}}), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if empty {
		stamp := k.config.Stamp
		if err := client.ProduceSync(ctx, &kgo.Record{Topic: topic, Key: []byte(stamp.ID), Value: stamp.Text()}).FirstErr(); err != nil {
			return nil, err
		}
	}
	for {
		fetches := client.PollFetches(ctx)
		if records := fetches.Records(); len(records) > 0 {
			return records[0].Value, nil
		} else if err := fetches.Err(); err != nil {
			return nil, err
		}
	}
}

// Place is the same on nodes that use the same topics, by whatever addresses.
func (k *Kafka) Place() string { return k.clusterID + " " + k.config.Prefix }
