from torchvision import transforms

convert = transforms.ToTensor()
