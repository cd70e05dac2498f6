from main import Policy

Policy().cuda().learn([[1.0, 2.0]])
