Parameters:
  Name: {Type: String}
  Stage: {Type: String, Default: test, AllowedValues: [test]}
  Words: {Type: CommaDelimitedList, Default: 'a, b'}
Mappings: {Delays: {test: {Seconds: 1}, live: {Seconds: 9}}}
Conditions: {IsLive: !Equals [!Ref Stage, live], IsTest: !Not [!Condition IsLive]}
Resources:
  Dead: {Type: AWS::SQS::Queue, Condition: IsLive, DeletionPolicy: Delete}
  Main:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ['${Name}-${Word}-${AWS::Region}', {Word: !Select [1, !Ref Words]}]
      DelaySeconds: !FindInMap [Delays, !Ref Stage, Seconds]
      RedrivePolicy: !If [IsTest, !Ref AWS::NoValue, {deadLetterTargetArn: !GetAtt Dead.Arn, maxReceiveCount: 1}]
Outputs:
  Name: {Value: !Sub '${Main.QueueName} ${!Name}'}
