package dynamo

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// get returns an empty item if none is stored.
func (s *State) get(ctx context.Context, key item) (item, error) {
	reply, err := s.client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &s.table, Key: key, ConsistentRead: aws.Bool(true)})
	if err != nil {
		return nil, err
	}
	return reply.Item, nil
}

// bySource decodes the items of a partition whose source starts with prefix.
func bySource[T any](ctx context.Context, s *State, partition, prefix string, decode func(item) (T, error)) ([]T, error) {
	condition, values := "#pk = :pk", item{":pk": text(partition)}
	if start := head(prefix); start != "" {
		condition, values[":start"] = condition+" AND begins_with(#sk, :start)", text(start)
	}
	pages := dynamodb.NewQueryPaginator(s.client, &dynamodb.QueryInput{
		TableName:                 &s.table,
		KeyConditionExpression:    &condition,
		ExpressionAttributeNames:  names(condition),
		ExpressionAttributeValues: values,
		ConsistentRead:            aws.Bool(true),
	})
	var found []T
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, stored := range page.Items {
			// The key holds only the head of a long source.
			if source, ok := stored["source"].(*types.AttributeValueMemberS); ok && !strings.HasPrefix(source.Value, prefix) {
				continue
			}
			decoded, err := decode(stored)
			if err != nil {
				return nil, err
			}
			found = append(found, decoded)
		}
	}
	return found, nil
}
