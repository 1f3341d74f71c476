package dynamo

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"hivescout/shared/state"
)

// format is the version of the items that this release writes.
const format = 1

// item is a stored item, its key, or the values of an expression.
type item = map[string]types.AttributeValue

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

// encode makes the item of a record, which is a struct with dynamodbav tags.
func encode(key item, record any) (item, error) {
	encoded, err := attributevalue.MarshalMap(record)
	if err != nil {
		return nil, err
	}
	maps.Copy(encoded, key)
	encoded["format"] = number(format)
	return encoded, nil
}

func decode[Record any](stored item) (record Record, err error) {
	if err := checkFormat(stored); err != nil {
		return record, err
	}
	err = attributevalue.UnmarshalMap(stored, &record)
	return record, err
}

// checkFormat passes an item that is absent.
func checkFormat(stored item) error {
	if len(stored) == 0 {
		return nil
	}
	var version int
	if attributevalue.Unmarshal(stored["format"], &version) != nil || version < 1 {
		return errors.New("the item has no format number, so hivescout did not write it")
	}
	if version > format {
		return fmt.Errorf("%w: %d", state.ErrNewerFormat, version)
	}
	return nil
}

var placeholder = regexp.MustCompile(`#\w+`)

// names spells out each #name of the expressions. Many plain words are reserved, and an unused name is an error.
func names(expressions ...string) map[string]string {
	spelt := map[string]string{}
	for _, expression := range expressions {
		for _, name := range placeholder.FindAllString(expression, -1) {
			spelt[name] = name[1:]
		}
	}
	return spelt
}
