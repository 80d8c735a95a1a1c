return {
  stateless = true,
  on_value = function(request)
    request.slow = request.millis > 100
    request.area = request.route:match("^/shop/%a+/(%a+)")
    request.client.tier = request.client.tier:upper()
    return request
  end,
}
