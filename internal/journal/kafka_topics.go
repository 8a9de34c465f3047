package journal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The first two are for other systems too. The last is between nodes only.
const (
	fixesTopic   = "rider-locations"
	eventsTopic  = "order-events"
	changesTopic = "tiffin-changes"
)

// keepAll are the settings under which Kafka deletes no fix by itself: only Trim knows what has been archived.
var keepAll = map[string]string{"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}

func (k *Kafka) prepareTopics(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cluster, err := k.admin.Metadata(ctx, k.fixesTopic, k.config.Prefix+eventsTopic, k.config.Prefix+changesTopic)
	if err != nil {
		return err
	}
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
	} {
		name := k.config.Prefix + topic.name
		if cluster.Topics.Has(name) {
			continue
		}
		settings := map[string]*string{"min.insync.replicas": new(strconv.Itoa(max(1, copies-1)))}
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
		if err == nil {
			err = k.stopDeletion(ctx)
		}
		if !kerr.IsRetriable(err) || ctx.Err() != nil {
			k.checkCopies(ctx)
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (k *Kafka) checkCopies(ctx context.Context) {
	if topic, err := k.describe(ctx, time.Minute); err == nil && len(topic.Partitions) > 0 && len(topic.Partitions[0].Replicas) < 2 {
		slog.Warn("Kafka keeps one copy of each fix, so acknowledged fixes last only as long as that broker's disk", "topic", k.fixesTopic)
	}
}

// stopDeletion applies keepAll, also to a topic that somebody else made.
func (k *Kafka) stopDeletion(ctx context.Context) error {
	described, err := k.admin.DescribeTopicConfigs(ctx, k.fixesTopic)
	if err != nil {
		return err
	}
	var changes []kadm.AlterConfig
	_, err = described.On(k.fixesTopic, func(topic *kadm.ResourceConfig) error {
		for _, setting := range topic.Configs {
			if want, ok := keepAll[setting.Key]; ok && setting.MaybeValue() != want {
				changes = append(changes, kadm.AlterConfig{Op: kadm.SetConfig, Name: setting.Key, Value: &want})
			}
		}
		return topic.Err
	})
	if err == nil && len(changes) > 0 {
		slog.Warn("changing a topic's retention, so that Kafka deletes no fix before it is archived", "topic", k.fixesTopic, "to", keepAll)
		var altered kadm.AlterConfigsResponses
		if altered, err = k.admin.AlterTopicConfigs(ctx, changes, k.fixesTopic); err == nil {
			_, err = altered.On(k.fixesTopic, func(r *kadm.AlterConfigsResponse) error { return r.Err })
		}
	}
	if err != nil {
		return fmt.Errorf("the topic %s must have the settings %v: %w", k.fixesTopic, keepAll, err)
	}
	return nil
}

// describe returns the fixes topic's id and partitions, as Kafka gave them no longer ago than age.
func (k *Kafka) describe(ctx context.Context, age time.Duration) (*kmsg.MetadataResponseTopic, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &k.fixesTopic}}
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
	topic, err := k.describe(ctx, age)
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
