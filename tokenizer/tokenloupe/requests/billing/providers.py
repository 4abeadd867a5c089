"""The providers whose bills are known. A new one is a module with a `PROVIDER`, and its place in this list."""

from tokenloupe.requests.billing import anthropic, gemini, openai
from tokenloupe.requests.billing.bill import Bill, CountTokens, Part, Provider
from tokenloupe.requests.request import Request, Shape

PROVIDERS = (openai.PROVIDER, anthropic.PROVIDER, gemini.PROVIDER)


def provider_of_model(model: str | None) -> Provider | None:
    return next((provider for provider in PROVIDERS if model and provider.is_own_model(model)), None)


def provider_of_shape(shape: Shape) -> Provider:
    return next(provider for provider in PROVIDERS if shape in provider.shapes)


def whole_bill(request: Request, provider: Provider, model: str | None, count: CountTokens) -> Bill:
    """Return the bill with its pictures. Those for another maker's model are gaps."""
    bill = provider.bill(request, model, count)
    for message in request.messages:
        for picture in message.pictures:
            is_own_model = model is None or provider.is_own_model(model)
            tokens = provider.picture_tokens(picture, model) if is_own_model else None
            not_counted = request.not_counted if bill.not_counted is None else bill.not_counted
            if tokens is None:
                not_counted += (picture.name,)
            else:
                bill.parts.append(Part("picture", None, tokens, message.path))
            bill = bill._replace(is_exact=False, not_counted=not_counted)
    return bill
