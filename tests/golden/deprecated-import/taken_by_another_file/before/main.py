from common import *

print(ger, qr)
