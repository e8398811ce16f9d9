"""`provider: wda`: a program that speaks WebDriverAgent drives the phone through a server of ours."""
