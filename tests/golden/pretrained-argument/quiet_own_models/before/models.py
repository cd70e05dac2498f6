def resnet50(pretrained):
    return pretrained
