package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tiffin/internal/wire"
)

// Read implements Journal.
func (k *Kafka) Read(ctx context.Context, shard Shard, from int64, limit int, visit func(string, wire.Entry)) (int64, error) {
	riders := names{}
	return k.scan(ctx, shard, from, limit, func(r *kgo.Record) error {
		e, ok, err := decodeRecord(r.Value)
		if ok && len(r.Key) > 0 {
			visit(riders.of(r.Key), e)
		}
		return err
	})
}

// Tail implements Journal.
func (k *Kafka) Tail(ctx context.Context, shard Shard, from int64, rider string, visit func(wire.Entry)) error {
	_, err := k.scan(ctx, shard, from, math.MaxInt, func(r *kgo.Record) error {
		if string(r.Key) != rider {
			return nil
		}
		e, ok, err := decodeRecord(r.Value)
		if ok {
			visit(e)
		}
		return err
	})
	return err
}

// offsetOf asks for one of a partition's offsets, such as by k.admin.ListEndOffsets.
func offsetOf(ctx context.Context, topic string, partition int, list func(context.Context, ...string) (kadm.ListedOffsets, error)) (int64, error) {
	offsets, err := list(ctx, topic)
	if o, ok := offsets.Lookup(topic, int32(partition)); ok { // another partition's broker may be the one that failed
		return o.Offset, o.Err
	}
	return 0, cmp.Or(err, error(kerr.UnknownTopicOrPartition))
}

// scan fetches by hand over the connections that are open: a consumer would have to connect and log in for each read.
func (k *Kafka) scan(ctx context.Context, shard Shard, from int64, limit int, visit func(*kgo.Record) error) (int64, error) {
	var end int64
	err := retry(ctx, func(time.Duration) (err error) {
		end, err = offsetOf(ctx, k.fixesTopic, shard.Index, k.admin.ListEndOffsets)
		return err
	})
	if err == nil && from > end {
		err = fmt.Errorf("it ends at offset %d, but was read up to %d, so Kafka has lost records", end, from)
	}
	for err == nil && from < end && limit > 0 {
		var records []*kgo.Record
		err = retry(ctx, func(age time.Duration) (err error) {
			records, from, err = k.fetch(ctx, shard, from, age)
			return err
		})
		limit -= len(records)
		for i := 0; i < len(records) && err == nil; i++ {
			err = visit(records[i])
		}
	}
	if err != nil {
		return from, fmt.Errorf("reading partition %d of %s: %w", shard.Index, k.fixesTopic, err)
	}
	return from, nil
}

// retry rides out a change of leader. It tells attempt how old its knowledge of the leaders may be.
func retry(ctx context.Context, attempt func(age time.Duration) error) error {
	err := attempt(5 * time.Second)
	for i := 0; i < 10 && kerr.IsRetriable(err) && ctx.Err() == nil; i++ {
		time.Sleep(200 * time.Millisecond)
		err = attempt(time.Millisecond)
	}
	return err
}

var decompressor = kgo.DefaultDecompressor()

// fetch returns some records from an offset on, and the offset after them.
func (k *Kafka) fetch(ctx context.Context, shard Shard, from int64, age time.Duration) ([]*kgo.Record, int64, error) {
	topic, err := k.describe(ctx, k.fixesTopic, age)
	if err != nil {
		return nil, from, err
	}
	i := slices.IndexFunc(topic.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return int(p.Partition) == shard.Index })
	if i < 0 || logName(topic) != shard.Log {
		return nil, from, errors.New("the topic has been made anew")
	}
	if topic.Partitions[i].Leader < 0 {
		return nil, from, kerr.LeaderNotAvailable
	}
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = int32(shard.Index), from, 512<<10
	request := kmsg.NewPtrFetchRequest()
	request.MinBytes, request.MaxWaitMillis = 1, 200
	request.Topics = []kmsg.FetchRequestTopic{{Topic: k.fixesTopic, TopicID: topic.TopicID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	answer, err := request.RequestWith(ctx, leader{k.client.Broker(int(topic.Partitions[i].Leader))})
	if err != nil {
		return nil, from, err
	}
	if len(answer.Topics) != 1 || len(answer.Topics[0].Partitions) != 1 {
		return nil, from, cmp.Or(kerr.ErrorForCode(answer.ErrorCode), errors.New("the broker's answer lacks the partition"))
	}
	fetched, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: from, Topic: k.fixesTopic, Partition: partition.Partition},
		&answer.Topics[0].Partitions[0], decompressor, nil)
	if errors.Is(fetched.Err, kerr.OffsetOutOfRange) {
		if start, err := offsetOf(ctx, k.fixesTopic, shard.Index, k.admin.ListStartOffsets); err != nil || start > from {
			return nil, max(start, from), err
		}
	}
	if fetched.Err != nil {
		return nil, from, fetched.Err
	}
	return fetched.Records, next, nil
}

// A leader retries a request that fails on a connection which went stale while idle.
type leader struct{ *kgo.Broker }

func (l leader) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	return l.RetriableRequest(ctx, request)
}

// erasedWithin is how long other systems have to read what came before an erasure. Kafka can't delete one rider's
// records, only all up to a point.
const erasedWithin = time.Hour

// Trim implements Journal. It spares what is younger than Keep, unless that may hold fixes that were erased.
func (k *Kafka) Trim(ctx context.Context, shard Shard, before int64) error {
	keepFrom := time.Now().Add(-k.config.Keep).UnixMilli()
	if k.config.LastErasure != nil {
		erased, err := k.config.LastErasure(ctx, time.Now().Add(-erasedWithin).UnixMilli())
		if err != nil {
			return err
		}
		keepFrom = max(keepFrom, erased+1)
	}
	young, err := offsetOf(ctx, k.fixesTopic, shard.Index, func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error) {
		return k.admin.ListOffsetsAfterMilli(ctx, keepFrom, topics...)
	})
	if before = min(before, young); err != nil || before <= 0 {
		return err
	}
	var offsets kadm.Offsets
	offsets.AddOffset(k.fixesTopic, int32(shard.Index), before, -1)
	deleted, err := k.admin.DeleteRecords(ctx, offsets)
	return cmp.Or(err, deleted.Error())
}
