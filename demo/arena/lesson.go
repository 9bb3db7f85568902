package arena

import "github.com/oyako-net/oyako/demo/internal/kit"

var lesson = []kit.Switch{{Name: "ghosts", Effect: "Where the server has things."}}
