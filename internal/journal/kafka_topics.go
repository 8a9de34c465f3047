package journal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The first two are for other systems too. The rest are between nodes only.
const (
	fixesTopic   = "rider-locations"
	eventsTopic  = "order-events"
	changesTopic = "tiffin-changes"
	stampTopic   = "tiffin-deployment"
)

func (k *Kafka) prepareTopics(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cluster, err := k.admin.Metadata(ctx, k.fixesTopic, k.config.Prefix+eventsTopic, k.config.Prefix+changesTopic, k.config.Prefix+stampTopic)
	if err != nil {
		return err
	}
	k.clusterID = cluster.Cluster
	// The seeds count too: a cluster that is still starting must not get topics with one copy.
	copies := min(3, max(len(cluster.Brokers), len(k.config.Seeds)))
	for _, topic := range []struct {
		name       string
		partitions int32
		settings   map[string]string
	}{
		{fixesTopic, k.config.Partitions, map[string]string{"segment.ms": "3600000", "retention.ms": "-1"}},
		{eventsTopic, min(k.config.Partitions, 8), nil},
		{changesTopic, 1, map[string]string{"segment.ms": "3600000", "retention.ms": "86400000"}},
		{stampTopic, 1, map[string]string{"retention.ms": "-1"}},
	} {
		name := k.config.Prefix + topic.name
		if cluster.Topics.Has(name) {
			continue
		}
		settings := map[string]*string{"min.insync.replicas": new(strconv.Itoa(min(2, copies)))}
		if copies == 1 && topic.name != changesTopic {
			settings["flush.messages"] = new("1")
		}
		for key, value := range topic.settings {
			settings[key] = &value
		}
		if _, err := k.admin.CreateTopic(ctx, topic.partitions, int16(copies), settings, name); err == nil {
			slog.Info("created a Kafka topic", "topic", name, "partitions", topic.partitions, "replicas", copies)
		} else if !errors.Is(err, kerr.TopicAlreadyExists) {
			return fmt.Errorf("creating the topic %s: %w", name, err)
		}
	}
	for { // brokers learn of a new topic a moment after it is made
		err := k.listShards(ctx)
		for _, topic := range []string{k.fixesTopic, k.config.Prefix + eventsTopic} {
			if err == nil {
				err = k.secure(ctx, topic)
			}
		}
		if err == nil {
			err = k.claim(ctx)
		}
		if !kerr.IsRetriable(err) || ctx.Err() != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// describe returns a topic's id and partitions, as Kafka gave them no longer ago than age.
func (k *Kafka) describe(ctx context.Context, topic string, age time.Duration) (*kmsg.MetadataResponseTopic, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	answer, err := k.client.RequestCachedMetadata(ctx, request, age)
	if err != nil {
		return nil, err
	}
	if len(answer.Topics) == 0 {
		return nil, kerr.UnknownTopicOrPartition
	}
	return &answer.Topics[0], kerr.ErrorForCode(answer.Topics[0].ErrorCode)
}

func logName(topic *kmsg.MetadataResponseTopic) string { return fmt.Sprintf("kafka-%x", topic.TopicID) }

func (k *Kafka) listShards(ctx context.Context) error {
	age := 5 * time.Second
	if k.shards.Load() == nil {
		age = time.Millisecond
	}
	topic, err := k.describe(ctx, k.fixesTopic, age)
	if err != nil {
		return fmt.Errorf("the topic %s: %w", k.fixesTopic, err)
	}
	shards := make([]Shard, len(topic.Partitions))
	for i := range shards {
		shards[i] = Shard{Log: logName(topic), Index: i, Of: len(shards)}
	}
	k.shards.Store(&shards)
	return nil
}

// Shards implements Journal.
func (k *Kafka) Shards() []Shard { return *k.shards.Load() }
