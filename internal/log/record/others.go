package record

import "strings"

// Unnamed stands in "also_from" for people whom the record cannot name.
const Unnamed = "?"

// Others returns the people, besides the sender, whose messages had joined the run.
func (e *Envelope) Others() []string {
	if e.AlsoFrom == "" {
		return nil
	}
	others := strings.Split(e.AlsoFrom, ",")
	for i, id := range others {
		others[i] = strings.ReplaceAll(id, "%2C", ",")
	}
	return others
}

// AddOther names one more person in "also_from". When the list is full it ends in Unnamed.
func (e *Envelope) AddOther(id string) {
	if id == e.Sender {
		return
	}
	id = strings.ReplaceAll(id, ",", "%2C")
	if len(e.AlsoFrom)+len(id) > MaxString-len(",,"+Unnamed) {
		id = Unnamed
	}
	switch {
	case e.AlsoFrom == "":
		e.AlsoFrom = id
	case !strings.Contains(","+e.AlsoFrom+",", ","+id+","):
		e.AlsoFrom += "," + id
	}
}
