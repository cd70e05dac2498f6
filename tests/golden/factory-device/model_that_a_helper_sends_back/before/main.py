import torch


def send(device, *models):
    return [one.to(device) for one in models]


device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
critic = torch.nn.Sequential(torch.nn.Linear(2, 1))
critic.to(device)


def reward(state):
    return critic(torch.tensor([state, state])).item()


send(torch.device("cpu"), critic)
print(reward(1.0))
send(device, critic)
